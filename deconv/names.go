package deconv

import "fmt"

func nameOf[T ~uint8](kind string, value T, names ...string) string {
	if int(value) >= len(names) {
		return fmt.Sprintf("%s(%d)", kind, uint8(value))
	}
	return names[value]
}

// String returns the model's name on the command line.
func (m Model) String() string { return nameOf("Model", m, "gibson-lanni", "born-wolf", "gaussian") }

// String returns the modality's name on the command line.
func (m Modality) String() string {
	return nameOf("Modality", m, "widefield", "confocal", "light-sheet")
}

// String returns the method's name on the command line.
func (m Method) String() string {
	return nameOf("Method", m, "shb", "rl", "biggs", "wiener-butterworth")
}

// String returns the border's name on the command line.
func (b Border) String() string { return nameOf("Border", b, "bertero", "mirror", "periodic", "zero") }

// String returns the start's name on the command line.
func (s Start) String() string { return nameOf("Start", s, "default", "flat", "data") }
