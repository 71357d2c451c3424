package format

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/parquet/compress"
)

// legacyLZ4 is the number of Parquet's deprecated LZ4 codec, which Spark and older pyarrow write.
const legacyLZ4 = compress.Compression(5)

func init() {
	snappy, _ := compress.GetCodec(compress.Codecs.Snappy)
	compress.RegisterCodec(compress.Codecs.Snappy, emptyTolerant{snappy})
	if _, err := compress.GetCodec(legacyLZ4); err != nil {
		raw, _ := compress.GetCodec(compress.Codecs.Lz4Raw)
		compress.RegisterCodec(legacyLZ4, hadoopLZ4{raw})
	}
}

// emptyTolerant accepts the zero bytes that some writers store for a page of nulls.
type emptyTolerant struct{ compress.Codec }

func (c emptyTolerant) Decode(destination, source []byte) []byte {
	if len(source) == 0 {
		return destination[:0]
	}
	return c.Codec.Decode(destination, source)
}

// hadoopLZ4 reads LZ4 blocks that each follow their two lengths, or else one bare block. Writers use both.
type hadoopLZ4 struct{ compress.Codec }

func (c hadoopLZ4) Decode(destination, source []byte) []byte {
	rest, written := source, 0
	for len(rest) >= 8 {
		plain, packed := int(binary.BigEndian.Uint32(rest)), int(binary.BigEndian.Uint32(rest[4:]))
		if plain > len(destination)-written || packed > len(rest)-8 {
			break
		}
		block, err := compress.Decode(c.Codec, destination[written:written+plain], rest[8:8+packed])
		if err != nil || len(block) != plain {
			break
		}
		rest, written = rest[8+packed:], written+plain
	}
	if len(rest) == 0 {
		return destination[:written]
	}
	return c.Codec.Decode(destination, source)
}
