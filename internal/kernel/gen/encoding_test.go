package main

import (
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// Each instruction that is emitted as bytes has its GNU form in a comment.
func TestObjdumpReadsTheBytesAsTheirComments(t *testing.T) {
	for file, tool := range map[string][]string{
		"kernels_amd64.s": {"x86_64-linux-gnu-objdump", "-m", "i386:x86-64"},
		"kernels_arm64.s": {"aarch64-linux-gnu-objdump", "-m", "aarch64"},
	} {
		t.Run(file, func(t *testing.T) {
			if _, err := exec.LookPath(tool[0]); err != nil {
				t.Skip("needs", tool[0])
			}
			var code []byte
			var comments []string
			raw := regexp.MustCompile(`(?:LONG|WORD) \$(0x\w{8})(?:; WORD \$(0x\w{4}))? // (.*)`)
			for _, match := range raw.FindAllStringSubmatch(string(must(os.ReadFile("../"+file))), -1) {
				code = binary.LittleEndian.AppendUint32(code, uint32(must(strconv.ParseUint(match[1], 0, 32))))
				if match[2] != "" {
					code = binary.LittleEndian.AppendUint16(code, uint16(must(strconv.ParseUint(match[2], 0, 16))))
				}
				comments = append(comments, match[3])
			}
			path := filepath.Join(t.TempDir(), "code")
			must(0, os.WriteFile(path, code, 0o666))
			output := must(exec.Command(tool[0], append(tool[1:], "-D", "-b", "binary", "--no-show-raw-insn", path)...).Output())
			read := regexp.MustCompile(`(?m)^ *[0-9a-f]+:\t(.*)$`).FindAllStringSubmatch(string(output), -1)
			if len(comments) == 0 || len(read) != len(comments) {
				t.Fatalf("objdump read %d instructions of %d", len(read), len(comments))
			}
			for i, want := range comments {
				if got := strings.Join(strings.Fields(read[i][1]), " "); got != want {
					t.Errorf("objdump reads %q, want %q", got, want)
				}
			}
		})
	}
}
