// Package astext keeps users' text from being taken as code by the program that reads it.
package astext

import (
	"regexp"
	"strings"
)

// CSV keeps a spreadsheet from running a cell as a formula.
func CSV(cell string) string {
	if cell != "" && strings.ContainsRune("=+-@\t\r", rune(cell[0])) {
		return "'" + cell
	}
	return cell
}

// An underscore inside a word is not markup, and setting names are full of them.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<>|~&$#]|\\b_|_\\b")

// Markdown gives text that stays itself, on one line, in a paragraph or a table cell.
func Markdown(text string) string {
	return markup.ReplaceAllString(strings.Join(strings.Fields(text), " "), `\$0`)
}

var plainWord = regexp.MustCompile(`^[\w./:,+-]+$`)

// Shell gives words as a POSIX shell command.
func Shell(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
