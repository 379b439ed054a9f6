package parquet

// GroupStarts returns the first row of each row group.
func (f *container) GroupStarts() (starts []int64) {
	var row int64
	for _, group := range f.footer.RowGroups {
		starts = append(starts, row)
		row += group.NumRows
	}
	return starts
}
