package spectral

import (
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// needs is the memory that passes take: tables stay until the stage ends, and work
// buffers only while their pass runs.
type needs struct{ tables, work []int64 }

func (n needs) list() []int64 { return slices.Concat(n.tables, n.work) }

// then returns the needs of two passes that run one after the other.
func (n needs) then(next needs) needs {
	total := func(sizes []int64) (sum int64) {
		for _, size := range sizes {
			sum += size
		}
		return sum
	}
	if total(next.work) > total(n.work) {
		n.work = next.work
	}
	return needs{slices.Concat(n.tables, next.tables), n.work}
}

// holding adds a buffer that is held while the passes run.
func (n needs) holding(bytes int64) needs {
	return needs{n.tables, append(slices.Clip(n.work), bytes)}
}

func lineNeeds(traits engine.Traits, lines lineSet) needs {
	if p := planFor(traits, lines.n, lines.inner == 1); p != nil {
		return passNeeds(traits, p, lineWorkspace(traits, p, lines))
	}
	if !isSmooth(lines.n) {
		padded := lines.withLength(FastSize(leastPadding(lines.n)))
		chirp := needs{tables: []int64{chirpTable(lines.n, padded.n).bytes()}}
		return chirp.then(lineNeeds(traits, padded)).holding(padded.bytes())
	}
	first, second := lines.split()
	roots := needs{tables: []int64{rootTable(lines.n).bytes()}}
	return roots.then(lineNeeds(traits, first)).then(lineNeeds(traits, second)).holding(lines.bytes())
}

func rowNeeds(traits engine.Traits, shape volume.Shape) needs {
	if p := planFor(traits, shape.X, true); p != nil {
		return passNeeds(traits, p, rowWorkspace(traits, p, shape))
	}
	lines := linesAlong(shape, engine.X)
	return lineNeeds(traits, lines).holding(lines.bytes())
}

func passNeeds(traits engine.Traits, p *plan, space workspace) needs {
	n := needs{tables: []int64{p.table().bytes()}}
	if traits.Go || traits.GPU {
		return n
	}
	return n.holding(space.bytes)
}
