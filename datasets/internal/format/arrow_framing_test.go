package format

import (
	"maps"
	"testing"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Columns may share a dictionary, whose batches then hold one column, however many use it.
func TestASharedDictionaryHoldsOneViewColumn(t *testing.T) {
	const sharedID = 7
	b := flatbuffers.NewBuilder(0)
	slot := func(offset int) int { return offset/2 - 2 }
	field := func(encoded bool) flatbuffers.UOffsetT {
		var encoding flatbuffers.UOffsetT
		if encoded {
			b.StartObject(1)
			b.PrependInt64Slot(slot(dictionaryID), sharedID, 0)
			encoding = b.EndObject()
		}
		b.StartObject(7)
		b.PrependByteSlot(slot(fieldType), stringView, 0)
		b.PrependUOffsetTSlot(slot(fieldDictionary), encoding, 0)
		return b.EndObject()
	}
	fields := b.CreateVectorOfTables([]flatbuffers.UOffsetT{field(true), field(false), field(true), field(false)})
	b.StartObject(4)
	b.PrependUOffsetTSlot(slot(schemaFields), fields, 0)
	b.Finish(b.EndObject())

	views, budget := viewCounts{}, len(b.FinishedBytes())
	err := views.checkFields(rootOf(b.FinishedBytes()), schemaFields, schemaMetadata, holder{}, 0, &budget)
	if want := (viewCounts{{}: 2, dictionaryOf(sharedID): 1}); err != nil || !maps.Equal(views, want) {
		t.Errorf("counted %v, %v; want %v", views, err, want)
	}
}
