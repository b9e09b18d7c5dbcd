"""Parse XML that anyone may have written, within stated limits."""

import io
import xml.etree.ElementTree as ET

from spiderbot_rl.errors import InputError

MAX_XML_BYTES = 8 << 20
MAX_XML_DEPTH = 32
MAX_XML_ELEMENTS = 100_000


def parse_xml(text: str, source: object) -> ET.Element:
    if len(text) > MAX_XML_BYTES:
        raise InputError(f"{source} is over the limit of {MAX_XML_BYTES >> 20} MiB. Make it less.")
    if "<!ENTITY" in text:
        raise InputError(f"{source} declares XML entities, which are not read. Write them out.")
    depth = count = 0
    try:
        for event, element in ET.iterparse(io.StringIO(text.lstrip()), ("start", "end")):
            depth += 1 if event == "start" else -1
            count += event == "start"
            if depth > MAX_XML_DEPTH or count > MAX_XML_ELEMENTS:
                raise InputError(
                    f"{source} is nested over {MAX_XML_DEPTH} deep or holds over "
                    f"{MAX_XML_ELEMENTS:,} elements. Is it the right file?"
                )
            root = element  # the last to end
    except ET.ParseError as error:
        line = error.position[0] + text.count("\n", 0, len(text) - len(text.lstrip()))
        cause = str(error).partition(":")[0]
        raise InputError(
            f"{source}, line {line}: this is not valid XML ({cause}). Correct that line."
        ) from None
    return root
