"""Who is asking, and so whose projects they see."""

from urllib.parse import urlsplit

import streamlit as st

from topicexplorer.project.workspace import Workspace

LOCAL_NAMES = {"localhost", "127.0.0.1", "::1"}
PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via", "cf-connecting-ip", "true-client-ip")
SET_UP = """
This server can be reached by other people, so it shows nothing until sign-in is set up. Each person then has
projects of their own.

1. Register the app with your OpenID Connect provider (Google, Microsoft, Okta, Keycloak...).
2. Put this in `.streamlit/secrets.toml`, in the folder that you start the app from, and start it again:

```toml
[auth]
redirect_uri = "https://YOUR-SERVER/oauth2callback"
cookie_secret = "A LONG RANDOM STRING"
client_id = "..."
client_secret = "..."
server_metadata_url = "https://YOUR-PROVIDER/.well-known/openid-configuration"
```

To work alone, start the app without an address and open it at `localhost`.
"""


def is_local(address: str | None, headers: dict[str, str]) -> bool:
    """Whether only this machine can be asking. A page on another site has its own name in Host or Origin."""
    headers = {name.lower(): value for name, value in headers.items()}
    places = [f"//{headers.get('host', 'localhost')}", headers.get("origin", "//localhost")]
    named_locally = all(urlsplit(place).hostname in LOCAL_NAMES for place in places)
    return address in LOCAL_NAMES and named_locally and not any(name.startswith(PROXY_HEADERS) for name in headers)


def workspace() -> Workspace | None:
    """None if the visitor may see no projects. With sign-in set up, everyone signs in: a proxy can look local."""
    if st.secrets.load_if_toml_exists() and "auth" in st.secrets:
        return Workspace(f"{st.user.get('iss')} {st.user['sub']}") if st.user.get("is_logged_in") else None
    return Workspace() if is_local(st.get_option("server.address"), st.context.headers.to_dict()) else None


def turn_away() -> None:
    st.title("Topic Explorer")
    if st.secrets.load_if_toml_exists() and "auth" in st.secrets:
        st.write("Sign in to see your projects.")
        st.button("Sign in", type="primary", on_click=st.login)
    else:
        st.markdown(SET_UP)
