// Package evidence stores each call's result, compressed and encrypted with age.
// Replay needs the results, but they are too sensitive for the audit log itself.
// A record holds only the digest of its evidence, so evidence can expire without affecting the hash chain.
package evidence

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"
)

// A file is a run of blocks:
//
//	magic | entries | body length | the first 8 bytes of each entry's digest | body | CRC-32C
//
// Numbers are 32 bits, little-endian. The body is a whole age message, because age
// cannot flush part of one, and a crash must cost no more than the last block. It
// holds zstd of the entries, each a length, a salt and the evidence.
const (
	title      = "dogwood evidence "
	magic      = title + "1\n"
	headerSize = len(magic) + 8
	// The salt stops anyone from guessing a short result by its digest.
	saltSize = 16
	// padding hides the exact size of a result that is alone in its block.
	padding = 256
	// maxBlock limits the decompressed size of a block. It allows for a full batch plus one call of the largest size.
	maxBlock = 128 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// digest identifies a salted entry.
type digest [16]byte

func digestOf(entry []byte) digest {
	sum := sha256.Sum256(entry)
	return digest(sum[:])
}

func (d digest) prefix() uint64 { return binary.LittleEndian.Uint64(d[:]) }

// batch is the entries of a block that is not yet written.
type batch struct{ prefixes, entries []byte }

func (b *batch) add(entry []byte, d digest) {
	b.prefixes = append(b.prefixes, d[:8]...)
	if needed := 4 + len(entry); cap(b.entries)-len(b.entries) < needed {
		b.entries = slices.Grow(b.entries, len(b.entries)+needed) // With append's own growth, a batch would be copied about five times.
	}
	b.entries = append(binary.LittleEndian.AppendUint32(b.entries, uint32(len(entry))), entry...)
}

var (
	encoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true), zstd.WithEncoderPadding(padding))
	})
	decoder = sync.OnceValues(func() (*zstd.Decoder, error) { return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxBlock)) })
)

func (b *batch) seal(recipients []age.Recipient) ([]byte, error) {
	compressor, err := encoder()
	if err != nil {
		return nil, err
	}
	out := bytes.NewBuffer(slices.Concat([]byte(magic), make([]byte, 8), b.prefixes))
	body, err := age.Encrypt(out, recipients...)
	if err != nil {
		return nil, err
	}
	_, err = body.Write(compressor.EncodeAll(b.entries, nil))
	if err := errors.Join(err, body.Close()); err != nil {
		return nil, err
	}
	data := out.Bytes()
	binary.LittleEndian.PutUint32(data[len(magic):], uint32(len(b.prefixes)/8))
	binary.LittleEndian.PutUint32(data[len(magic)+4:], uint32(len(data)-headerSize-len(b.prefixes)))
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli)), nil
}

// block is one block of a file whose checksum is correct.
type block struct {
	offset         int
	prefixes, body []byte
}

func (b block) end() int { return b.offset + headerSize + len(b.prefixes) + len(b.body) + 4 }

func blockAt(file []byte, offset int) (b block, sound bool) {
	data := file[min(offset, len(file)):]
	if len(data) < headerSize || !bytes.HasPrefix(data, []byte(magic)) {
		return b, false
	}
	body := int64(headerSize) + 8*int64(binary.LittleEndian.Uint32(data[len(magic):]))
	end := body + int64(binary.LittleEndian.Uint32(data[len(magic)+4:]))
	if end+4 > int64(len(data)) || binary.LittleEndian.Uint32(data[end:]) != crc32.Checksum(data[:end], castagnoli) {
		return b, false
	}
	return block{offset, data[headerSize:body], data[body:end]}, true
}

// blocksIn returns a file's intact blocks, and an error that describes any other bytes.
// It looks for more blocks after damage, because a writer may have appended to a file in which a killed process left half a block.
func blocksIn(file []byte) (blocks []block, fault error) {
	for offset := 0; offset < len(file); {
		if b, sound := blockAt(file, offset); sound {
			blocks, offset = append(blocks, b), b.end()
			continue
		}
		if rest := file[offset:]; len(rest) >= len(magic) && bytes.HasPrefix(rest, []byte(title)) && !bytes.HasPrefix(rest, []byte(magic)) {
			fault = errors.New("is in a newer format: upgrade dogwood")
		}
		fault = cmp.Or(fault, fmt.Errorf("is damaged at byte %d", offset))
		next := bytes.Index(file[offset+1:], []byte(title))
		if next < 0 {
			break
		}
		offset += 1 + next
	}
	return blocks, fault
}

// open decrypts a block, and returns its evidence and the memory that it takes.
func (b block) open(identities []age.Identity) (found map[digest][]byte, size int, err error) {
	body, err := age.Decrypt(bytes.NewReader(b.body), identities...)
	if err != nil {
		return nil, 0, err
	}
	compressed, err := io.ReadAll(body)
	decompressor, unusable := decoder()
	if err := cmp.Or(err, unusable); err != nil {
		return nil, 0, err
	}
	entries, err := decompressor.DecodeAll(compressed, nil)
	found, size = make(map[digest][]byte, len(b.prefixes)/8), cap(entries)+8*len(b.prefixes)
	for err == nil && len(entries) > 0 {
		if len(entries) < 4 || binary.LittleEndian.Uint32(entries) < saltSize || int64(binary.LittleEndian.Uint32(entries)) > int64(len(entries)-4) {
			return nil, 0, errors.New("an entry is malformed")
		}
		entry := entries[4:][:binary.LittleEndian.Uint32(entries)]
		found[digestOf(entry)], entries = entry[saltSize:], entries[4+len(entry):]
	}
	return found, size, err
}
