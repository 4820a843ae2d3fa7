// Package manual gives tests the pages of the manual, so that they can run what is in them.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Page is the README or a file in docs.
type Page struct {
	Name, Text string
	Blocks     []Block
}

// Block is a fenced block of code.
type Block struct {
	Language, Text string
	// Line is the number of its first line in the page.
	Line int
}

var fenced = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

// Pages reads the manual of the checkout at root.
func Pages(t testing.TB, root string) (pages []Page) {
	t.Helper()
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(root, pattern)) // the patterns are well formed
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			page := Page{Name: filepath.Base(path), Text: strings.ReplaceAll(string(text), "\r\n", "\n")}
			for _, at := range fenced.FindAllStringSubmatchIndex(page.Text, -1) {
				page.Blocks = append(page.Blocks, Block{page.Text[at[2]:at[3]], page.Text[at[4]:at[5]], 1 + strings.Count(page.Text[:at[4]], "\n")})
			}
			pages = append(pages, page)
		}
	}
	if len(pages) == 0 {
		t.Fatalf("%s has no manual", root)
	}
	return pages
}
