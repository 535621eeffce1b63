"""What both packages need: errors, files, tables, atomic storage, downloads, the console and segmenting."""
