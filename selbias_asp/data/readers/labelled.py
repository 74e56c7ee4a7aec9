"""Stata, SPSS and SAS files, with their value labels and declared missing values."""

import re
from typing import IO, Any

import pandas as pd
import pyreadstat

from ...errors import DataError
from ...files.text import decoding
from ..sheets import Sheet, as_doubles
from ..value_labels import apply_labels
from .request import FileRequest, reporting_damage

_READERS: dict[str, Any] = {
    "Stata": pyreadstat.read_dta,
    "SPSS": pyreadstat.read_sav,
    "SAS": pyreadstat.read_sas7bdat,
    "SAS transport": pyreadstat.read_xport,
}
_TRANSPORT_RECORD = 80


def read(file: IO[bytes], name: str, kind: str, request: FileRequest) -> Sheet:
    is_declared = kind in ("SPSS", "SAS") or re.search(rb"<release>1(1[89]|2)", file.read(40))
    encoding = None if is_declared else request.encoding

    def load(**options: Any) -> Any:
        file.seek(0)
        with decoding(name, encoding or "utf-8"):
            return _READERS[kind](file, encoding=encoding, **options)

    if kind == "SAS transport" and request.size % _TRANSPORT_RECORD:
        raise DataError(f"{name} is a damaged {kind} file: it is cut short.")
    with reporting_damage(name, kind):
        _, about = load(metadataonly=True, output_format="dict")
        header = about.column_names
        places = request.places(name, header, about.number_rows or 0)
        frame, about = load(usecols=[header[place] for place in places])
    frame.index += 1
    table = Sheet(name, frame, header, is_typed=True)
    for title in frame.columns:
        if about.readstat_variable_types[title] == "float":
            codes, values = pd.factorize(frame[title], use_na_sentinel=False)
            frame[title] = as_doubles(values)[codes]
        labels = about.variable_value_labels.get(title)
        if labels and title.casefold() not in request.amounts:
            apply_labels(table, title, labels)
    return table
