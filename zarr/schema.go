package zarr

import "encoding/json"

// node is a zarr.json file: a Zarr 3 group or array.
type node struct {
	Format     int         `json:"zarr_format"`
	Type       string      `json:"node_type"`
	Attributes *attributes `json:"attributes,omitempty"`

	Shape          []int           `json:"shape,omitempty"`
	DataType       *extension      `json:"data_type,omitempty"`
	ChunkGrid      *extension      `json:"chunk_grid,omitempty"`
	KeyEncoding    *extension      `json:"chunk_key_encoding,omitempty"`
	FillValue      json.RawMessage `json:"fill_value,omitempty"`
	Codecs         []extension     `json:"codecs,omitempty"`
	Transformers   []extension     `json:"storage_transformers,omitempty"`
	DimensionNames []string        `json:"dimension_names,omitempty"`
}

// An extension is a data type, grid, key encoding or codec. One that has no
// configuration may be written as its bare name.
type extension struct {
	Name          string         `json:"name"`
	Configuration *configuration `json:"configuration,omitempty"`
}

// extensionFields has none of extension's methods.
type extensionFields extension

func (e *extension) UnmarshalJSON(data []byte) error {
	if len(data) > 0 && data[0] == '"' {
		return json.Unmarshal(data, &e.Name)
	}
	return json.Unmarshal(data, (*extensionFields)(e))
}

func (e extension) MarshalJSON() ([]byte, error) {
	if e.Configuration == nil {
		return json.Marshal(e.Name)
	}
	return json.Marshal(extensionFields(e))
}

func (e extension) config() configuration {
	if e.Configuration == nil {
		return configuration{}
	}
	return *e.Configuration
}

// configuration has the settings of every extension that is known here.
type configuration struct {
	ChunkShape    []int            `json:"chunk_shape,omitempty"`
	Separator     string           `json:"separator,omitempty"`
	Endian        string           `json:"endian,omitempty"`
	Order         []int            `json:"order,omitempty"`
	Level         int              `json:"level,omitempty"`
	Checksum      bool             `json:"checksum,omitempty"`
	BloscName     string           `json:"cname,omitempty"`
	Codecs        []innerExtension `json:"codecs,omitempty"`
	IndexCodecs   []innerExtension `json:"index_codecs,omitempty"`
	IndexLocation string           `json:"index_location,omitempty"`
}

// An innerExtension is a codec within a shard. It is decoded only when needed, so
// that deeply nested metadata costs no more than its size.
type innerExtension = json.RawMessage

// arrayV2 is a .zarray file.
type arrayV2 struct {
	Format     int             `json:"zarr_format"`
	Shape      []int           `json:"shape"`
	Chunks     []int           `json:"chunks"`
	DataType   json.RawMessage `json:"dtype"`
	Compressor *codecV2        `json:"compressor"`
	Filters    []codecV2       `json:"filters"`
	FillValue  json.RawMessage `json:"fill_value"`
	Order      string          `json:"order"`
	Separator  string          `json:"dimension_separator"`
}

type codecV2 struct {
	ID        string `json:"id"`
	BloscName string `json:"cname"`
}

// attributes has OME's metadata at the top in 0.4, and under "ome" in 0.5.
type attributes struct {
	ome
	OME            *ome           `json:"ome,omitempty"`
	Own            *ownAttributes `json:"voxcl,omitempty"`
	DimensionNames []string       `json:"_ARRAY_DIMENSIONS,omitempty"`
}

type ownAttributes struct {
	Provenance string `json:"provenance,omitempty"`
	// ProvenanceBytes is set too if the provenance is not UTF-8, as JSON must be.
	ProvenanceBytes []byte `json:"provenance_base64,omitempty"`
	// Run identifies the settings that the image was written with.
	Run             string `json:"run,omitempty"`
	AllChunksStored bool   `json:"all_chunks_stored,omitempty"`
}

type ome struct {
	Version     json.RawMessage `json:"version,omitempty"`
	Multiscales []multiscale    `json:"multiscales,omitempty"`
	Omero       *omero          `json:"omero,omitempty"`
	Layout      json.RawMessage `json:"bioformats2raw.layout,omitempty"`
	Series      []string        `json:"series,omitempty"`
	Plate       *struct {
		Wells []dataset `json:"wells"`
	} `json:"plate,omitempty"`
	Well *struct {
		Images []dataset `json:"images"`
	} `json:"well,omitempty"`
}

type multiscale struct {
	Name       string          `json:"name,omitempty"`
	Type       string          `json:"type,omitempty"`
	Axes       []axis          `json:"axes"`
	Datasets   []dataset       `json:"datasets"`
	Transforms []transform     `json:"coordinateTransformations,omitempty"`
	Systems    json.RawMessage `json:"coordinateSystems,omitempty"` // from version 0.6
}

type axis struct {
	Name string `json:"name"`
	Type string `json:"type,omitempty"`
	Unit string `json:"unit,omitempty"`
}

// UnmarshalJSON also takes the bare names of version 0.3.
func (a *axis) UnmarshalJSON(data []byte) error {
	if len(data) > 0 && data[0] == '"' {
		return json.Unmarshal(data, &a.Name)
	}
	type fields axis
	return json.Unmarshal(data, (*fields)(a))
}

type dataset struct {
	Path       string      `json:"path"`
	Transforms []transform `json:"coordinateTransformations,omitempty"`
}

type transform struct {
	Type        string    `json:"type"`
	Scale       []float64 `json:"scale,omitempty"`
	Translation []float64 `json:"translation,omitempty"`
}

type omero struct {
	Channels []channel `json:"channels"`
}

// A channel's display settings are written but not read.
type channel struct {
	Label  string          `json:"label,omitempty"`
	Color  json.RawMessage `json:"color"`
	Active json.RawMessage `json:"active"`
	Window json.RawMessage `json:"window"`
}
