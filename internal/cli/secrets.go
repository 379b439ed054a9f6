package cli

import (
	"regexp"
	"strconv"
	"strings"
)

// passwordShapes find a password, with the text around it: in an address, in
// a URL that lacks its host, in the mysql client's -p, and after password=.
var passwordShapes = regexp.MustCompile(`(?s)^(?:[^:]*://)?[^:]*(:.+@)|^[^:]*://[^:@]*(:[^@]+)$|^(-p.+)|((?i:password)=\S+)`)

// secretsIn returns a replacer that hides the passwords in args. An error may
// repeat any argument that was typed in the wrong place, bare or quoted.
func secretsIn(args []string) *strings.Replacer {
	var pairs []string
	for _, arg := range args {
		found := passwordShapes.FindStringSubmatch(arg)
		for i, mask := range []string{":***@", ":***", "-p***", "password=***"} {
			if found == nil || found[i+1] == "" || strings.HasPrefix(found[i+1], "://") {
				continue
			}
			quoted := strconv.Quote(found[i+1])
			pairs = append(pairs, found[i+1], mask, quoted[1:len(quoted)-1], mask)
		}
	}
	return strings.NewReplacer(pairs...)
}
