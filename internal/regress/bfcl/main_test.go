package main

import (
	"encoding/json"
	"testing"
)

func TestAnAnswerBecomesAPattern(t *testing.T) {
	for answer, want := range map[string]string{
		`{"city":["Oslo","oslo"]}`:   `{"city":{"$one_of":["Oslo","oslo"]}}`,
		`{"unit":["","km"]}`:         `{"unit":{"$one_of":["","km",null]}}`,
		`{"sides":[[3,4]]}`:          `{"sides":{"$one_of":[[3,4]]}}`,
		`{"price":[{"most":[5,6]}]}`: `{"price":{"$one_of":[{"most":{"$one_of":[5,6]}}]}}`,
	} {
		var value any
		if err := json.Unmarshal([]byte(answer), &value); err != nil {
			t.Fatal(err)
		}
		if got, err := json.Marshal(pattern(value)); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", answer, got, err, want)
		}
	}
}
