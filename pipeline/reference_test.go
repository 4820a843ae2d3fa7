package pipeline

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write docs/steps.md")

const referenceHead = `# Steps

<!-- Generated from the table of steps by: go test ./pipeline -run TestReference -update -->

Each step is a subcommand, and a key in a [recipe](recipes.md). Its parameters are flags on the command line, and keys
in a recipe. [The command](command.md) says how values are written, and lists the flags that all steps share.
`

func reference() string {
	var page strings.Builder
	page.WriteString(referenceHead)
	// These would be taken for Markdown.
	escape := strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`).Replace
	for _, s := range Steps() {
		fmt.Fprintf(&page, "\n## %s\n\n%s.\n", s.Name, escape(s.Summary))
		for paragraph := range strings.SplitSeq(strings.Trim(s.Help, "\n"), "\n\n") {
			if strings.HasPrefix(paragraph, " ") {
				fmt.Fprintf(&page, "\n```\n%s\n```\n", paragraph)
			} else if paragraph != "" {
				fmt.Fprintf(&page, "\n%s\n", escape(paragraph))
			}
		}
		fmt.Fprintf(&page, "\n```sh\nvoxcl %s raw/ -o done/\n```\n", strings.TrimSpace(s.Name+" "+s.Example))
		if len(s.Params) > 0 {
			page.WriteString("\n| Parameter | Value | Default | Meaning |\n|---|---|---|---|\n")
		}
		for _, p := range s.Params {
			form, standard := "`"+p.Form+"`", p.Default
			if p.Choices != nil {
				form = "`" + strings.Join(p.Choices, "`, `") + "`"
			} else if p.Form == "bool" {
				form, standard = "a switch", "off"
			}
			if p.Required {
				standard = "required"
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", p.Name, form, escape(standard), escape(p.Help))
		}
	}
	return page.String()
}

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../docs/steps.md"
	if *update {
		if err := os.WriteFile(path, []byte(reference()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	stored, err := os.ReadFile(path)
	if err != nil || strings.ReplaceAll(string(stored), "\r\n", "\n") != reference() {
		t.Errorf("docs/steps.md is out of date (%v); run: go test ./pipeline -run TestReference -update", err)
	}
}
