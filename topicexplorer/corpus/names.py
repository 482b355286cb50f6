"""What a column's name says about it."""

import re
from collections.abc import Iterable, Mapping

from topicexplorer.errors import UserError


def _words(words: str) -> frozenset[str]:
    return frozenset(words.split())


TEXT_WORDS = _words(
    "text texts comment comments feedback review reviews body content message messages description answer answers "
    "response responses suggestion suggestions complaint complaints narrative abstract doc document documents "
    "note notes tweet tweets post verbatim verbatims transcript speech sentence sentences summary remarks "
    "texte commentaire commentaires avis réponse kommentar kommentare antwort inhalt texto comentario comentarios "
    "comentário respuesta testo commento tekst opmerking текст комментарий отзыв 文本 内容 评论 正文 本文 コメント"
)
DATE_WORDS = _words(
    "date datetime timestamp time created submitted published posted received sent updated year month day quarter "
    "period when ts epoch datum zeit jahr fecha año data ano anno année jaar дата год 日期 时间 年份 日付 日時"
)
ID_WORDS = _words("id uuid guid identifier key ref reference doi pmid docno no nr number номер 编号")
ORDER_WORDS = _words(
    "order basket invoice transaction tid receipt cart ticket bill session bestellung commande pedido ordine"
)
BUYER_WORDS = _words("customer member user client")
ITEM_WORDS = _words(
    "item items product products article articles sku goods artikel produkt produit producto prodotto товар 商品"
)
QUANTITY_WORDS = _words("quantity qty count units menge anzahl quantité cantidad quantità количество 数量")
OTHER_WORDS = _words("title subject name label category region rating score author question headline")
KNOWN_WORDS = TEXT_WORDS | DATE_WORDS | ID_WORDS | ORDER_WORDS | BUYER_WORDS | ITEM_WORDS | QUANTITY_WORDS | OTHER_WORDS


def name_words(name: str) -> list[str]:
    """The words of ResponseId, response_id or "Response ID"."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def says(name: str, words: frozenset[str]) -> bool:
    return not words.isdisjoint(name_words(name))


def folded(name: str) -> str:
    """The form in which two spellings of a name are equal."""
    return " ".join(name.casefold().split())


def listed(names: Iterable[str], most: int = 30) -> str:
    shown = [f"“{name if len(name) <= 60 else name[:59] + '…'}”" for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def find_name(wanted: str, names: Iterable[str], what: str = "column", aliases: Mapping[str, str] | None = None) -> str:
    """The real name that the user means, in any letter case. `aliases` gives a name's other wording."""
    wanted, names = str(wanted), list(names)
    if wanted in names:
        return wanted
    for name, wording in [*zip(names, names, strict=True), *(aliases or {}).items()]:
        if folded(wording) == folded(wanted):
            return name
    raise UserError(f"There is no {what} “{wanted}”. Choose one of: {listed(names)}.")
