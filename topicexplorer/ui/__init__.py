"""Streamlit widgets and Plotly figures that the pages share."""
