"""Baskets as one a line, a list in a cell, a long table of order, item and quantity, or a column an item."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from topicexplorer.corpus import limits
from topicexplorer.corpus.cells import (
    as_text,
    cell_text,
    parse_numbers,
    sample_of,
    share_matching,
    text_table,
    unique_names,
)
from topicexplorer.corpus.headers import Row, filled, find_header, is_figure, is_known_name
from topicexplorer.corpus.items import item_lines, list_share, write_items
from topicexplorer.corpus.names import (
    BUYER_WORDS,
    DATE_WORDS,
    ID_WORDS,
    ITEM_WORDS,
    ORDER_WORDS,
    QUANTITY_WORDS,
    find_name,
    listed,
    name_words,
    says,
)
from topicexplorer.corpus.table import ReadOptions, Table
from topicexplorer.errors import UserError

_TOTAL = r"(?i)\s*(grand |sub ?)?(total|sum|summe|gesamt)\b"
_TICK = r"(?i)(1|true|t|yes|x)$"
_TICK_OR_NOT = r"(?i)^(1|true|t|yes|x|0|false|f|no)$"


@dataclass(frozen=True)
class Lines:
    """The layout of a file with one basket a line, an item a cell."""

    start: int
    header_rows: int
    leading: list[str]  # The names of columns before the items, such as an id.

    def table(self, rows: Sequence[Row]) -> pa.Table:
        rows = [row for row in rows if filled(row)]
        columns: dict[str, Sequence[str]] = {
            name: ["".join(row[place : place + 1]) for row in rows] for place, name in enumerate(self.leading)
        }
        baskets = ([item for cell in row[len(self.leading) :] if (item := cell.strip())] for row in rows)
        return text_table(columns | {"items": [write_items(items) for items in baskets]})


def looks_like_baskets(rows: Sequence[Row]) -> bool:
    """Lines of differing length, of short cells that recur anywhere, are nothing else."""
    cells = [cell for row in rows for cell in row if cell.strip()]
    lengths = Counter(filled(row) for row in rows if filled(row))
    return (
        lengths.total() >= 30
        and max(lengths.values()) < 0.6 * lengths.total()
        and len(set(cells)) < len(cells) / 3
        and sum(cell.count(" ") > 3 or cell[0] == " " or cell[-1] in ".!?。" for cell in cells) < 0.05 * len(cells)
        and _interchangeable([row for row in rows if filled(row)], 0)
    )


def lists_items(texts: pa.LargeStringArray) -> bool:
    """Whether texts such as "milk, eggs, jam" would be better read as baskets."""
    short = texts.filter(pc.less(pc.binary_length(texts), 2000))
    return looks_like_baskets([lines.split("\n") for lines in item_lines(short, None).to_pylist()])


def _interchangeable(rows: Sequence[Row], place: int) -> bool:
    """Whether what is in one column also turns up in later ones, as items do and fields do not."""
    later = {cell.strip() for row in rows for cell in row[place + 1 :]}
    here = [cell for row in rows if len(row) > place and (cell := row[place].strip())]
    return sum(cell in later for cell in here) > 0.3 * len(here)


def basket_lines(rows: Sequence[Row], options: ReadOptions, name: str) -> Lines | None:
    """The layout, if these first rows are a basket each. None if they are a table."""
    if options.order_column or options.item_column or not any(map(filled, rows)):
        return None
    start = find_header(rows, options, name).start
    named = _names_columns(rows[start]) if options.header_rows is None else options.header_rows > 0
    if not named and options.header_row is None:
        start = _first_basket(rows)
    header_rows = (options.header_rows or 1) if named else 0
    top, body = rows[start], [row for row in rows[start + header_rows :][:1000] if filled(row)]
    if named:
        first = next((place for place, cell in enumerate(top) if says(cell, ITEM_WORDS)), None)
        if first is None or any(name_words(cell) not in ([], name_words(top[first])) for cell in top[first:]):
            return None
        wide = any(filled(row[first:]) > 1 for row in body)
        leading = [cell.strip() or f"column {place}" for place, cell in enumerate(top[:first], 1)]
        return Lines(start, header_rows, leading) if wide else None
    if (
        len(body) > 2
        and all(re.match(_TICK_OR_NOT, cell) for row in body[1:] for cell in row[1:] if cell)
        and len(top) > 2
    ):
        return None
    widths, firsts = {filled(row) for row in body}, [row[0].strip() for row in body]
    numbered = all(any(map(str.isdigit, cell)) for cell in firsts[1:])
    mixed = _interchangeable(body, 0) and not (numbered and len(widths) == 1 and widths <= {2, 3})
    if widths == {1} or (not mixed and numbered and (len(set(firsts)) < len(firsts) or widths == {2})):
        return None
    if not mixed and len(widths) == 1 and any(map(is_figure, body[-1])) and not any(map(is_figure, top)):
        return None
    has_ids = numbered and not mixed and len(set(firsts)) == len(firsts) > 1
    return Lines(start, 0, ["id"] if has_ids else [])


def _names_columns(row: Row) -> bool:
    return 2 * sum(is_known_name(cell) or says(cell, ORDER_WORDS | ID_WORDS) for cell in row) >= filled(row)


def _first_basket(rows: Sequence[Row]) -> int:
    """After comments, and after a title that an empty row sets apart."""
    places = [place for place, row in enumerate(rows[:1000]) if filled(row) and not row[0].startswith("#")] or [0]
    top, later = rows[places[0]], {cell for place in places[1:] for cell in rows[place]}
    titled = len(places) > 3 and places[1] - places[0] > 1 and places[2] - places[1] == 1
    return places[1] if titled and filled(top) == 1 and top[0] not in later else places[0]


def as_baskets(table: Table, options: ReadOptions) -> Table:
    """One row a basket, with `assumed.item_column` naming the column of items."""
    frame = table.frame
    samples = {name: sample_of(frame[name]) for name in frame}
    ticked = [name for name in frame if share_matching(samples[name], _TICK_OR_NOT) == 1]
    if not options.item_column and len(ticked) >= max(3, len(samples) - 3):
        frame = _from_ticks(frame, ticked)
        assumed = replace(table.assumed, baskets=True, item_column=frame.columns[-1])
        return replace(table, frame=frame, kind="baskets", assumed=assumed)
    order = find_name(options.order_column, frame) if options.order_column else None
    item = find_name(options.item_column, frame) if options.item_column else _item_column(samples, order)
    if order is None and list_share(samples[item]) < 0.4:
        order = _order_column(frame, item)
    quantity = None
    if not len(samples[item]) or (not options.item_column and _names_no_item(item)):
        raise UserError(f"“{item}” holds no items. Choose the column of items from: {listed(frame)}.")
    if order == item:
        raise UserError(f"“{item}” cannot be both the order and the item. Choose two of: {listed(frame)}.")
    if order:
        if options.quantity_column:
            quantity = find_name(options.quantity_column, frame)
        elif options.quantity_column is None:
            quantity = _quantity_column({name: samples[name] for name in frame if name not in (order, item)})
        frame = _grouped(frame, order, item, quantity)
    assumed = replace(table.assumed, baskets=True, order_column=order, item_column=item, quantity_column=quantity)
    return replace(table, frame=frame, kind="baskets", assumed=assumed)


def _names_no_item(name: str) -> bool:
    return says(name, DATE_WORDS | QUANTITY_WORDS) and not says(name, ITEM_WORDS)


def _from_ticks(frame: pd.DataFrame, items: list[str]) -> pd.DataFrame:
    """A column an item, ticked where it was bought."""
    ticks = np.column_stack([as_text(frame[name]).str.match(_TICK).to_numpy(bool) for name in items])
    names = np.array([name.strip() for name in items], object)
    rest = frame.drop(columns=items)
    rest[unique_names([*rest, "items"])[-1]] = pd.array([write_items(names[row].tolist()) for row in ticks], "str")
    return rest


def _item_column(samples: dict[str, pa.Array], order: str | None) -> str:
    def promise(name: str) -> tuple[bool, bool, bool, bool, int]:
        cells = samples[name]
        worded = share_matching(cells, r"\pL\pL") > 0.5 and not says(name, DATE_WORDS | BUYER_WORDS)
        named = says(name, ITEM_WORDS) and not says(name, QUANTITY_WORDS)
        described = worded and says(name, ITEM_WORDS | {"description"}) and not says(name, ID_WORDS | {"category"})
        lists = list_share(cells) >= 0.4
        first = name == next(iter(samples))  # With nothing else to go on, the order comes before the item.
        return described, named, lists, not first, len(pc.unique(cells)) * (1 + 1000 * worded)

    return max((name for name in samples if name != order), key=promise, default=next(iter(samples)))


def _order_column(frame: pd.DataFrame, item: str) -> str | None:
    others = [name for name in frame if name != item and not says(name, QUANTITY_WORDS | ITEM_WORDS)]
    undated = [name for name in others if not says(name, DATE_WORDS)]
    for words in (ORDER_WORDS, BUYER_WORDS, ID_WORDS):
        if named := [name for name in undated if says(name, words)]:
            others = sorted(named, key=lambda name: not says(name, ID_WORDS))
            break
    return others[0] if others and as_text(frame[others[0]]).duplicated().any() else None


def _quantity_column(samples: dict[str, pa.Array]) -> str | None:
    named = (name for name in samples if says(name, QUANTITY_WORDS) or list(samples) == ["column 3"])
    return next((name for name in named if parse_numbers(samples[name].to_pandas()).notna().mean() > 0.8), None)


def _grouped(frame: pd.DataFrame, order: str, item: str, quantity: str | None) -> pd.DataFrame:
    """Orders in the order first seen, with the columns that are the same throughout each one."""
    frame = frame[(as_text(frame[item]).str.strip() != "") | ~as_text(frame[order]).str.match(_TOTAL)]
    orders, items = as_text(frame[order]).str.strip(), as_text(frame[item]).str.strip()
    # Rows that name no order are not all one basket.
    codes = np.where(orders == "", -1 - np.arange(len(frame)), pd.factorize(orders)[0])
    codes = pd.factorize(codes)[0]
    firsts = np.unique(codes, return_index=True)[1]
    repeats = np.ones(len(frame))
    if quantity:
        numbers = parse_numbers(frame[quantity])
        wrong = as_text(frame[quantity])[numbers.isna()].str.strip()
        if (wrong != "").sum() > len(frame) / 2:
            raise UserError(f"“{quantity}” holds “{wrong.max()[:40]}”, which is not a quantity. Choose another column.")
        repeats = np.ceil(numbers.fillna(1).clip(0, limits.MAX_QUANTITY).to_numpy())
    kept = np.flatnonzero((repeats > 0) & (items != "").to_numpy())
    kept = kept[np.argsort(codes[kept], kind="stable")]
    bounds = np.searchsorted(codes[kept], np.arange(len(firsts) + 1)).tolist()
    names, counts = items.iloc[kept].tolist(), repeats[kept].astype(int).tolist()
    cells = [_basket(names[start:end], counts[start:end]) for start, end in pairwise(bounds)]

    def constant(name: str) -> bool:
        values = pd.factorize(as_text(frame[name]))[0]
        return bool((values == values[firsts][codes]).all())

    columns = [name for name in frame if name in (order, item) or (name != quantity and constant(name))]
    baskets = frame[columns].iloc[firsts].reset_index(drop=True)
    baskets[item] = pd.array(cells, dtype="str")
    return baskets


def _basket(items: list[str], quantities: list[int]) -> str:
    if sum(quantities) == len(items):
        return write_items(items)
    totals: Counter[str] = Counter()
    for item, quantity in zip(items, quantities, strict=True):
        totals[item] += quantity
    return cell_text(totals)
