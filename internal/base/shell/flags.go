package shell

import (
	"regexp"
	"slices"
	"strings"
)

// oneFlag is a flag with a value as [Word] or [SQL] writes it.
const oneFlag = `(--[a-z-]+) ((?:[^\s'"\\]|'[^']*'|"[^"]*"|\\')+)`

var (
	flagsAtEnd = regexp.MustCompile(`: (` + oneFlag + `(?: ` + oneFlag + `)*)$`)
	eachFlag   = regexp.MustCompile(oneFlag)
)

// Flag is one that a message gives to paste. Its Word is the value, with any quotes.
type Flag struct{ Name, Word string }

// CutFlags splits a message such as "… To leave it out: --exclude t" where its flags begin.
// If it does not end in flags, before is all of it.
func CutFlags(message string) (before string, flags []Flag) {
	at := flagsAtEnd.FindStringSubmatchIndex(message)
	if at == nil {
		return message, nil
	}
	for _, found := range eachFlag.FindAllStringSubmatch(message[at[2]:], -1) {
		flags = append(flags, Flag{found[1], found[2]})
	}
	return message[:at[2]], flags
}

// KeepValues makes a message that ends in the flag name give that flag's values in force too.
// A typed flag replaces the values from a config file or a variable, so pasting it would otherwise drop them.
func KeepValues(message, name string, inForce []string) string {
	_, flags := CutFlags(message)
	if !slices.ContainsFunc(flags, func(f Flag) bool { return f.Name == name }) {
		return message
	}
	words := []string{message}
	for _, value := range inForce {
		if kept := (Flag{name, Word(value)}); !slices.Contains(flags, kept) {
			flags = append(flags, kept)
			words = append(words, kept.Name, kept.Word)
		}
	}
	return strings.Join(words, " ")
}
