package pattern

import "strings"

// Suggest ends a message with the known name that is the fewest edits from a wrong one.
func Suggest(wrong string, known []string) string {
	best, least := "", 0
	for _, name := range known {
		if edits := distance([]rune(strings.ToLower(wrong)), []rune(strings.ToLower(name))); best == "" || edits < least {
			best, least = name, edits
		}
	}
	if best == "" {
		return ""
	}
	return " (the nearest is " + best + ")"
}

func distance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for _, x := range a {
		diagonal := row[0]
		row[0]++
		for j, y := range b {
			if x != y {
				diagonal++
			}
			row[j+1], diagonal = min(diagonal, row[j]+1, row[j+1]+1), row[j+1]
		}
	}
	return row[len(b)]
}
