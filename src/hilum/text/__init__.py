"""The one pass over a report: sections, sentences, words, assertion and measurements."""
