package chunk

import (
	"context"
	"fmt"
	"image"
	"io/fs"
	"slices"
	"sync"

	"github.com/voxcl/voxcl/volume"
)

// A Ledger records which voxels of a hyperstack have been written, so that an
// output with a hole, or one whose writing failed, is never committed. It is
// safe for concurrent use.
type Ledger struct {
	meta volume.Metadata

	open   sync.RWMutex // shared by writes in progress
	closed bool

	mu      sync.Mutex
	planes  map[int][]image.Rectangle // disjoint, and merged where they line up
	failure error
}

// NewLedger returns an empty ledger for normalized metadata.
func NewLedger(meta volume.Metadata) *Ledger {
	return &Ledger{meta: meta, planes: map[int][]image.Rectangle{}}
}

// Writer returns the Writer of one volume. It checks and records each box
// before it calls store.
func (l *Ledger) Writer(frame, channel int, store func(context.Context, View) error) (volume.Writer, error) {
	if err := CheckVolume(l.meta, frame, channel); err != nil {
		return nil, err
	}
	return &recorder{l, frame, channel, store}, nil
}

type recorder struct {
	ledger         *Ledger
	frame, channel int
	store          func(context.Context, View) error
}

func (r *recorder) Info() volume.Info { return r.ledger.meta.Info }

func (r *recorder) WriteBox(ctx context.Context, box volume.Box, src []byte) error {
	l := r.ledger
	if err := l.meta.CheckBox(box, src); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	l.open.RLock()
	defer l.open.RUnlock()
	if l.closed {
		return fs.ErrClosed
	}
	if err := l.claim(r.frame, r.channel, box); err != nil {
		return err
	}
	err := r.store(ctx, View{box, l.meta.Type.Size(), src})
	if err != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.failure == nil {
			l.failure = err
		}
	}
	return err
}

func (l *Ledger) firstPlane(frame, channel int) int {
	return (frame*l.meta.Channels + channel) * l.meta.Shape.Z
}

func flatten(box volume.Box) image.Rectangle {
	return image.Rect(box.Min.X, box.Min.Y, box.Max.X, box.Max.Y)
}

func (l *Ledger) claim(frame, channel int, box volume.Box) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure != nil {
		return l.failure
	}
	first, area := l.firstPlane(frame, channel), flatten(box)
	for z := box.Min.Z; z < box.Max.Z; z++ {
		if slices.ContainsFunc(l.planes[first+z], area.Overlaps) {
			return fmt.Errorf("%w: part of box %v of frame %d, channel %d was already written", volume.ErrInvalid, box, frame, channel)
		}
	}
	for z := box.Min.Z; z < box.Max.Z; z++ {
		l.planes[first+z] = merge(l.planes[first+z], area)
	}
	return nil
}

func pixels(r image.Rectangle) int { return r.Dx() * r.Dy() }

func merge(written []image.Rectangle, area image.Rectangle) []image.Rectangle {
	for {
		i := slices.IndexFunc(written, func(r image.Rectangle) bool { return pixels(r.Union(area)) == pixels(r)+pixels(area) })
		if i < 0 {
			return append(written, area)
		}
		area = area.Union(written[i])
		written = slices.Delete(written, i, i+1)
	}
}

// Close waits for the writes in progress and refuses later ones. It reports
// whether the ledger was open.
func (l *Ledger) Close() bool {
	l.open.Lock()
	defer l.open.Unlock()
	wasOpen := !l.closed
	l.closed = true
	return wasOpen
}

// Check returns an error if a write failed or box has an unwritten voxel.
func (l *Ledger) Check(frame, channel int, box volume.Box) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure != nil {
		return l.failure
	}
	first, area := l.firstPlane(frame, channel), flatten(box)
	for z := box.Min.Z; z < box.Max.Z; z++ {
		missing := pixels(area)
		for _, r := range l.planes[first+z] {
			missing -= pixels(r.Intersect(area))
		}
		if missing > 0 {
			return fmt.Errorf("%w: %d voxels of frame %d, channel %d, plane %d were not written", volume.ErrInvalid, missing, frame, channel, z)
		}
	}
	return nil
}

// CheckAll is Check for the whole of every volume.
func (l *Ledger) CheckAll() error {
	for i := range l.meta.Frames * l.meta.Channels {
		if err := l.Check(i/l.meta.Channels, i%l.meta.Channels, l.meta.Shape.Box()); err != nil {
			return err
		}
	}
	return nil
}
