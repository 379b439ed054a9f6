package conn

import (
	"fmt"
	"slices"
	"strings"
)

// checkVersion refuses a server that lacks the settings and the catalog which a scan relies on.
func checkVersion(version string) error {
	var major, minor, patch int
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch); err != nil {
		return nil //nolint:nilerr // a server may be told to give any text, and the settings then decide
	}
	oldest := []int{5, 7, 9} // the first stable 5.7
	if strings.Contains(version, "MariaDB") {
		oldest = []int{10, 3, 0}
	}
	if slices.Compare([]int{major, minor, patch}, oldest) < 0 {
		return fmt.Errorf("the server's version, %q, is too old. Use MySQL 5.7.9 or MariaDB 10.3, or a later one", version)
	}
	return nil
}
