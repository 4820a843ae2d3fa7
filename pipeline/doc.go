// Package pipeline runs chains of named steps over image files.
package pipeline
