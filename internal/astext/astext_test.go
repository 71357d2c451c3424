package astext

import (
	"os/exec"
	"strings"
	"testing"
)

func TestShellWordsReachTheCommandUnchanged(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
	words := []string{"plain", "", "two words", "it's", "$(echo no)", "`echo no`", "*", "~", "a\nb", "end\n", `back\slash`, "#;&|"}
	got, err := exec.Command("sh", "-c", "printf '[%s]' "+Shell(words...)).Output()
	if want := "[" + strings.Join(words, "][") + "]"; err != nil || string(got) != want {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}

func TestMarkdownEscapesMarkupButNotNames(t *testing.T) {
	if got, want := Markdown("kl_rule=<b>\n_a_ | [x](y)"), `kl_rule=\<b\> \_a\_ \| \[x\](y)`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
