"""Small files in every format, made in memory."""

import csv
import io
import json
import zipfile
from email.message import EmailMessage

import docx
import pandas as pd
import xlsxwriter

from topicexplorer.corpus import ReadOptions, Upload, read

HEADER = ["id", "date", "region", "comment"]
_COMMENTS = [
    "The parcel arrived late, and the courier left it outside",
    "Please refund the invoice fee – café staff didn’t help",
    'Login fails after the "update"; the reset link expired',
]
ROWS = [
    [f"{n + 1:03}", f"2026-03-{n % 28 + 1:02}", ["North", "Süd"][n % 2], f"{_COMMENTS[n % 3]} on day {n}."]
    for n in range(40)
]
TEXTS = [row[-1] for row in ROWS]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def table_of(name, data, **options):
    return read(Upload(name, data.encode() if isinstance(data, str) else data), ReadOptions(**options))


def cells(table):
    return [list(table.frame.columns), *table.frame.to_numpy().tolist()]


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def workbook(sheets):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        book.set_properties({"created": pd.Timestamp("2026-01-01")})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
    return data.getvalue()


def open_document(rows):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Data">{body}</table:table></office:spreadsheet></office:body>'
        "</office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def parquet(frame):
    data = io.BytesIO()
    frame.to_parquet(data)
    return data.getvalue()


def word(paragraphs, table_cell=None):
    document, data = docx.Document(), io.BytesIO()
    for text in paragraphs:
        document.add_paragraph(text)
    if table_cell:
        document.add_table(1, 1).cell(0, 0).text = table_cell
    document.save(data)
    return zipped(unzipped(data.getvalue()))  # Without the time of day.


def pdf(text):
    drawn = f"BT /F1 12 Tf 20 700 Td ({text}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
        f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n".encode()


def message(text, subtype="plain", charset="utf-8"):
    mail = EmailMessage()
    mail["From"], mail["Subject"], mail["Date"] = "Zoë <zoe@example.org>", "Größe", "Tue, 13 Feb 2018 12:58:16 +0700"
    mail.set_content(text, subtype, charset, "quoted-printable")
    return mail.as_bytes()


def mailbox(messages):
    return b"".join(b"From zoe@example.org Tue Feb 13 12:58:16 2018\n" + one + b"\n" for one in messages)
