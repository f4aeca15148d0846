package store

import (
	"context"
	"fmt"
	"reflect"

	"gorm.io/gorm/schema"

	"github.com/weaver/weaver/sdk/jsontree"
)

func init() { schema.RegisterSerializer("jsontree", jsonColumn{}) }

// jsonColumn stores a field tagged gorm:"serializer:jsontree" as text, in the JSON that the rest of Weaver writes.
type jsonColumn struct{}

func (jsonColumn) Scan(ctx context.Context, field *schema.Field, row reflect.Value, stored any) error {
	text, ok := stored.(string)
	if !ok {
		return fmt.Errorf("column %s holds %T, not text", field.DBName, stored)
	}
	return jsontree.Decode([]byte(text), field.ReflectValueOf(ctx, row).Addr().Interface())
}

func (jsonColumn) Value(_ context.Context, _ *schema.Field, _ reflect.Value, value any) (any, error) {
	data, err := jsontree.Encode(value)
	return string(data), err
}
