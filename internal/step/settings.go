package step

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Setting is a value that the user gave for a parameter.
type Setting struct {
	Name string
	// Channel is an index from 0 or a channel's name. It is empty for all channels
	// that have no setting of their own.
	Channel string
	Text    string
	// Where starts errors, and says where the setting was written.
	Where string
}

// Settings turns the texts given for a parameter into settings: one for all
// channels, or one for each. Lengths may also be separated by commas; other numbers
// may not, since 0,5 could be meant as a half.
func (p *Param) Settings(where string, texts []string) []Setting {
	if p.Kind == KindLength && len(texts) > 0 {
		texts = splitList(strings.Join(texts, ","))
	}
	settings := make([]Setting, len(texts))
	for i, text := range texts {
		settings[i] = Setting{Name: p.Name, Text: text, Where: where}
		if len(texts) > 1 {
			settings[i].Channel = strconv.Itoa(i)
		}
	}
	return settings
}

// Check finds the mistakes in settings that show without an image. where names
// the step in errors.
func Check(where string, params []*Param, settings []Setting) error {
	for i, s := range settings {
		k := slices.IndexFunc(params, func(p *Param) bool { return p.Name == s.Name })
		if k < 0 {
			return Invalidf("%s: there is no such parameter", s.Where)
		}
		if slices.ContainsFunc(settings[:i], func(t Setting) bool { return t.Name == s.Name && t.Channel == s.Channel }) {
			return Invalidf("%s: it is given twice", s.Where)
		}
		if _, err := params[k].parse(s.Text); err != nil {
			return Invalidf("%s: %w", s.Where, err)
		}
	}
	for _, p := range params {
		if p.Default == Required && !slices.ContainsFunc(settings, func(s Setting) bool { return s.Name == p.Name }) {
			return Invalidf("%s: --%s is required: %s", where, p.Name, p.Help)
		}
	}
	return nil
}

// Canonical returns one spelling for all the ways to write a checked value, and of
// a file only its name.
func (p *Param) Canonical(text string) string {
	switch p.Kind {
	case KindImage, KindFile:
		return filepath.Base(text)
	case KindBool:
		on, _ := ParseBool(text)
		return strconv.FormatBool(on)
	case kindName:
		return Fold(text)
	case kindFloat, kindInt, KindLength, KindAxes, KindNumbers:
		items := splitList(text)
		for i, item := range items {
			q, err := parseQuantity(item)
			if err != nil {
				return text
			}
			if items[i] = strconv.FormatFloat(q.value, 'g', 15, 64); q.physical || p.Kind == KindLength {
				items[i] += "um"
			}
		}
		return strings.Join(items, ",")
	}
	return text
}
