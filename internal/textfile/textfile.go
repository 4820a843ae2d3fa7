// Package textfile reads small settings files, however an editor saved them.
package textfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const maxBytes = 1 << 20

// Read returns a file's bytes, and refuses one too large to be settings.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if len(data) > maxBytes {
		return nil, fmt.Errorf("%s is larger than 1 MiB, which is too large for a text file of settings", path)
	}
	return data, err
}

// Decode turns UTF-8, UTF-16 or Windows-1252 into text with Unix line ends. What
// word processors and web pages put in place of spaces and quotes is put back,
// tabs in the indentation become spaces, and Markdown's code fences are dropped.
func Decode(data []byte) string {
	var lines []string
	for line := range strings.Lines(plain.Replace(toUTF8(data))) {
		rest := strings.TrimLeft(line, " \t")
		indent := strings.ReplaceAll(line[:len(line)-len(rest)], "\t", "    ")
		if strings.HasPrefix(rest, "```") {
			indent, rest = "", "\n"
		}
		lines = append(lines, indent+rest)
	}
	return strings.Join(lines, "")
}

// Hint returns a clause for the end of a syntax error, if there is a likely cause.
func Hint(data []byte) string {
	text := "\n" + plain.Replace(toUTF8(data))
	if before, _, found := strings.Cut(text, "\n\t"); found && strings.Contains(text, "\n ") {
		return fmt.Sprintf("; line %d is indented with a tab and others with spaces: use spaces alone", strings.Count(before, "\n")+1)
	}
	return ""
}

var plain = strings.NewReplacer(
	"\r\n", "\n", "\r", "\n", "\ufeff", "", "\u200b", "", "\x1a", "", "\u00a0", " ", "\u202f", " ",
	"‘", "'", "’", "'", "“", `"`, "”", `"`,
)

func toUTF8(data []byte) string {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), len(data) > 1 && data[0] != 0 && data[1] == 0:
		return fromUTF16(data, binary.LittleEndian)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), len(data) > 1 && data[0] == 0 && data[1] != 0:
		return fromUTF16(data, binary.BigEndian)
	case utf8.Valid(data):
		return string(data)
	}
	// Windows-1252 is Latin-1 but for these, which start at 0x80.
	extra := []rune("€\ufffd‚ƒ„…†‡ˆ‰Š‹Œ\ufffdŽ\ufffd\ufffd‘’“”•–—˜™š›œ\ufffdžŸ")
	runes := make([]rune, len(data))
	for i, b := range data {
		if runes[i] = rune(b); b >= 0x80 && b < 0xa0 {
			runes[i] = extra[b-0x80]
		}
	}
	return string(runes)
}

func fromUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}
