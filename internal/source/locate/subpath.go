package locate

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

// CutSide splits text into the longest name of a side that it starts with, and the path after that.
func CutSide[Side any](text string, sides map[string]Side) (name, subPath string, found bool) {
	for end := len(text); end > 0; end = strings.LastIndexAny(text[:end], "/"+string(filepath.Separator)) {
		if _, found := sides[text[:end]]; found {
			return text[:end], text[end:], true
		}
	}
	return "", "", false
}

// Below gives the address of a path inside a side that is a folder, on a disk or in S3.
// Its errors do not repeat the path.
func Below(side, subPath string) (string, error) {
	levels := strings.Split(filepath.ToSlash(subPath), "/")
	levels = slices.DeleteFunc(levels, func(level string) bool { return level == "" || level == "." })
	switch {
	case len(levels) == 0:
		return side, nil
	case Parse(side).IsDatabase(), Parse(side).IsCatalog():
		return "", errors.New("the side is a database, and only a folder has paths below it")
	case slices.Contains(levels, ".."):
		return "", errors.New("a path below a folder cannot have .. in it")
	}
	address := strings.TrimRight(side, "/") + "/" + strings.Join(levels, "/")
	if Parse(address).IsServer() {
		return "", errors.New("the path below the folder would be read as a server's address")
	}
	return address, nil
}
