package deconv

import "github.com/voxcl/voxcl/internal/enum"

// String returns the model's name on the command line.
func (m Model) String() string {
	return enum.Names[Model]{"gibson-lanni", "born-wolf", "gaussian"}.Of(m)
}

// String returns the modality's name on the command line.
func (m Modality) String() string {
	return enum.Names[Modality]{"widefield", "confocal", "light-sheet"}.Of(m)
}

// String returns the method's name on the command line.
func (m Method) String() string {
	return enum.Names[Method]{"shb", "rl", "biggs", "wiener-butterworth"}.Of(m)
}

// String returns the border's name on the command line.
func (b Border) String() string {
	return enum.Names[Border]{"bertero", "mirror", "periodic", "zero"}.Of(b)
}

// String returns the start's name on the command line.
func (s Start) String() string { return enum.Names[Start]{"flat", "data"}.Of(s) }
