package config

import (
	"bytes"
	"fmt"
	"os"

	"go.yaml.in/yaml/v3"
)

// LoadValidation reads only the validation section of a configuration file,
// so that checking workflows in CI needs none of the secrets that the rest names.
func LoadValidation(path string) (Validation, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Validation{}, err
	}
	var file struct {
		Validation Validation           `yaml:"validation"`
		Rest       map[string]yaml.Node `yaml:",inline"`
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil {
		return Validation{}, fmt.Errorf("%s is not a configuration: %s", path, quotedValue.ReplaceAllString(err.Error(), ""))
	}
	return file.Validation, nil
}
