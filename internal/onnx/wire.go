package onnx

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protocol buffer. The field numbers in this package are those of onnx.proto.
type message []byte

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) text(field protowire.Number, value string) message {
	return m.bytes(field, []byte(value))
}

func (m message) number(field protowire.Number, value int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

const float32Type = 1

// tensor is a TensorProto: dims, data_type, name and raw_data.
func tensor(name string, values []float32, dims ...int) message {
	var m message
	for _, dim := range dims {
		m = m.number(1, dim)
	}
	raw, _ := binary.Append(nil, binary.LittleEndian, values) // fails only for types of no fixed size
	return m.number(2, float32Type).text(8, name).bytes(9, raw)
}

// node is a NodeProto: input, output and op_type.
func node(op, output string, inputs ...string) message {
	var m message
	for _, input := range inputs {
		m = m.text(1, input)
	}
	return m.text(2, output).text(4, op)
}

// rows is the ValueInfoProto of a float32 matrix with any number of rows.
func rows(name string, width int) message {
	shape := message{}.bytes(1, message{}.text(2, "batch")).bytes(1, message{}.number(1, width))
	tensorType := message{}.number(1, float32Type).bytes(2, shape)
	return message{}.text(1, name).bytes(2, message{}.bytes(1, tensorType))
}

// The fields of GraphProto.
const (
	graphNode        = 1
	graphName        = 2
	graphInitializer = 5
	graphInput       = 11
	graphOutput      = 12
)

// model is a ModelProto: ir_version, producer_name, graph and opset_import. Version 7
// with operator set 13 has all that is needed, and old runtimes on controllers read it.
func model(graph message) message {
	return message{}.number(1, 7).text(2, "sactrain").bytes(7, graph).bytes(8, message{}.number(2, 13))
}

// withMetadata adds to a model's metadata_props.
func (m message) withMetadata(key, value string) message {
	return m.bytes(14, message{}.text(1, key).text(2, value))
}
