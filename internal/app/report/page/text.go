package page

import (
	"strings"
	"time"

	"github.com/rowproof/rowproof/internal/app/report"
)

// text is anything that may hold a user's words. The template escapes markup,
// and String whatever cannot be seen or would reorder its neighbours.
type text string

func (t text) String() string { return report.Safe(string(t)) }

// Flags are those with which a message ends, for pasting after the command.
func (t text) Flags() text {
	at := strings.LastIndex(string(t), ": --")
	if at < 0 {
		return ""
	}
	return t[at+len(": "):]
}

// Words are all of a message that comes before its Flags.
func (t text) Words() text { return t[:len(t)-len(t.Flags())] }

// firstSentence is a message's fact, without its next step.
func firstSentence(message string) string {
	sentence, _, _ := strings.Cut(message, ". ")
	return sentence
}

func moment(at time.Time) text { return text(at.UTC().Format(time.DateTime) + " UTC") }
