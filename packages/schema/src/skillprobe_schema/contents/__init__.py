"""What a file holds, apart from how it was saved: a document's text, a picture's pixels, an archive's members.

A format's module imports its library, so each is imported only when such a file is met.
"""

from skillprobe_schema.contents.comparable import comparable_text
from skillprobe_schema.contents.kinds import kind_of
from skillprobe_schema.contents.limits import UnreadableError
from skillprobe_schema.contents.reading import document_text, is_document, may_be_document

__all__ = ["UnreadableError", "comparable_text", "document_text", "is_document", "kind_of", "may_be_document"]
