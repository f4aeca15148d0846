// Package configs holds the sample workspace: the workflows and runs of a small shop for bicycle parts.
package configs

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

//go:embed workspace
var files embed.FS

// recordedAt is the present moment of the sample's files. The newest run is a few minutes older.
var recordedAt = time.Date(2026, time.March, 9, 14, 0, 0, 0, time.UTC)

const timeLayout = "2006-01-02T15:04:05.000-07:00"

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}\+00:00`)

// CopySample writes the sample workspace into dir, with its times moved so that the newest
// run ended minutes before now.
func CopySample(dir string, now time.Time) error {
	sample, err := fs.Sub(files, "workspace")
	if err != nil {
		return err
	}
	shift := now.Sub(recordedAt).Truncate(time.Second)
	err = fs.WalkDir(sample, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := filepath.Join(dir, filepath.FromSlash(name))
		if entry.IsDir() {
			return os.MkdirAll(target, 0o700)
		}
		data, err := fs.ReadFile(sample, name)
		if err != nil {
			return err
		}
		return os.WriteFile(target, shiftTimes(data, shift), 0o600)
	})
	if err != nil {
		return fmt.Errorf("copying the sample workspace: %w", err)
	}
	return nil
}

func shiftTimes(data []byte, shift time.Duration) []byte {
	return timestamp.ReplaceAllFunc(data, func(text []byte) []byte {
		at, err := time.Parse(timeLayout, string(text))
		if err != nil {
			return text
		}
		return at.UTC().Add(shift).AppendFormat(nil, timeLayout)
	})
}
