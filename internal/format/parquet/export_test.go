package parquet

// StreamEveryPage has the file treat as long any page of more than one row.
func (f *Foreign) StreamEveryPage() { f.mostWhole = pageSize{bytes: 1, rows: 1} }
