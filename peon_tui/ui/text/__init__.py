"""Text as rows on screen: wrapping, colours, syntax, Markdown, diffs, scrolling and matching."""
