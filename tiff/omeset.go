package tiff

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// An omeSet is the files that one OME-XML document describes.
type omeSet struct {
	opened   *container
	doc      *omeXML
	docPath  string
	ownUUID  string
	oneFile  bool // every plane is in the opened file, whatever it is now called
	members  map[string]*container
	uuidName map[string]string
}

// sibling returns the path of a file that the XML names.
func (set *omeSet) sibling(name string) (string, error) {
	local := filepath.FromSlash(strings.ReplaceAll(name, `\`, "/"))
	if !filepath.IsLocal(local) {
		return "", set.opened.errorf("its OME-XML names the file %q, which is not inside its folder", name)
	}
	return filepath.Join(filepath.Dir(set.opened.path), local), nil
}

func (set *omeSet) errMember(err error) error {
	return fmt.Errorf("%w (%s needs that file: they belong to one OME-TIFF set)", err, set.opened.path)
}

// loadMetadataFile follows BinaryOnly to a TIFF file or a companion XML file.
func (set *omeSet) loadMetadataFile() (err error) {
	pointer := set.doc.BinaryOnly
	if set.docPath, err = set.sibling(pointer.MetadataFile); err != nil {
		return err
	}
	src, err := openSource(set.docPath)
	if err != nil {
		return set.errMember(err)
	}
	defer src.park()
	whole := entry{kind: typeASCII, count: src.size()}
	holder := &container{source: src}
	if _, notTIFF := holder.parseHeader(); notTIFF == nil {
		if err := holder.parse(); err != nil {
			return set.errMember(err)
		}
		whole, set.members[set.docPath] = holder.first.find(tagDescription), holder
	}
	text, err := holder.text(whole)
	if err == nil {
		set.doc, err = parseOME(src, text)
	}
	if err == nil && differ(pointer.UUID, set.doc.UUID) {
		err = src.errorf("its UUID shows that it is from another acquisition")
	}
	if err != nil {
		return set.errMember(err)
	}
	return nil
}

// differ reports whether two UUIDs are both given, and are not the same.
func differ(a, b string) bool {
	a, b = strings.TrimSpace(a), strings.TrimSpace(b)
	return a != "" && b != "" && !strings.EqualFold(a, b)
}

// ownImages returns the images that have planes in the opened file, those that share
// a file with them in turn, and the sorted paths of these files. So where each
// stage position has files of its own, a file stands for its own position.
func (set *omeSet) ownImages() (images []omeImage, paths []string, err error) {
	holders, err := set.holders()
	if err != nil {
		return nil, nil, err
	}
	held := map[string][]int{}
	for i, files := range holders {
		for _, path := range files {
			held[path] = append(held[path], i)
		}
	}
	if held[set.opened.path] == nil {
		return nil, nil, set.opened.errorf("its OME-XML places every plane in other files: it may have been renamed; %w", errStale)
	}
	paths = []string{set.opened.path}
	reached, own := map[string]bool{set.opened.path: true}, make([]bool, len(holders))
	for next := 0; next < len(paths); next++ {
		for _, image := range held[paths[next]] {
			if own[image] {
				continue
			}
			own[image] = true
			for _, path := range holders[image] {
				if !reached[path] {
					reached[path], paths = true, append(paths, path)
				}
			}
		}
	}
	for i, image := range set.doc.Images {
		if own[i] {
			images = append(images, image)
		}
	}
	slices.Sort(paths)
	return images, paths, nil
}

// holders returns the files that have planes of each image.
func (set *omeSet) holders() ([][]string, error) {
	names := map[string]bool{}
	set.uuidName = map[string]string{}
	for _, image := range set.doc.Images {
		for _, data := range image.Pixels.TiffData {
			if names[data.UUID.FileName] = true; data.UUID.FileName != "" {
				set.uuidName[data.UUID.UUID] = data.UUID.FileName
			}
		}
	}
	// Micro-Manager gives the document no UUID by which to know a renamed file.
	set.oneFile = set.ownUUID == "" && len(names) == 1 && set.docPath == set.opened.path
	holders := make([][]string, len(set.doc.Images))
	for i, image := range set.doc.Images {
		seen := map[omeFile]bool{}
		for _, data := range image.Pixels.TiffData {
			if seen[data.UUID] {
				continue
			}
			path, err := set.pathOf(data.UUID)
			if err != nil {
				return nil, err
			}
			seen[data.UUID], holders[i] = true, append(holders[i], path)
		}
		if holders[i] == nil {
			holders[i] = []string{set.docPath}
		}
	}
	return holders, nil
}

func (set *omeSet) pathOf(file omeFile) (string, error) {
	uuid := strings.TrimSpace(file.UUID)
	switch {
	case set.oneFile || uuid != "" && strings.EqualFold(uuid, set.ownUUID):
		return set.opened.path, nil
	case uuid == "" && file.FileName == "" || uuid != "" && strings.EqualFold(uuid, set.doc.UUID):
		return set.docPath, nil
	}
	name := cmp.Or(file.FileName, set.uuidName[file.UUID])
	if name == "" {
		return "", set.opened.errorf("its OME-XML puts planes in the file with UUID %q, and gives no name for it", uuid)
	}
	return set.sibling(name)
}

func (set *omeSet) member(file omeFile) (*container, error) {
	path, err := set.pathOf(file)
	if err != nil {
		return nil, err
	}
	if c := set.members[path]; c != nil {
		if c == set.opened && differ(file.UUID, set.ownUUID) && path != set.docPath {
			return nil, c.errorf("its UUID is not the one that %s lists for it", set.docPath)
		}
		return c, nil
	}
	c, err := openContainer(path)
	if err != nil {
		return nil, set.errMember(err)
	}
	defer c.park()
	// The root element is enough, and the whole document can be huge.
	start := c.first.find(tagDescription)
	start.count = min(start.count, 4096)
	text, err := c.text(start)
	if uuid, _ := omeRoot(text); err == nil && differ(uuid, file.UUID) {
		err = c.errorf("its UUID shows that it is from another acquisition")
	}
	if err != nil {
		return nil, set.errMember(err)
	}
	set.members[path] = c
	return c, nil
}
