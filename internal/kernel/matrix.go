package kernel

import "unsafe"

// Matrix is a view of float32 values. Element (i, j) is Data[i*Stride+j*Step].
type Matrix struct {
	Data         []float32
	Rows, Cols   int
	Stride, Step int
}

// NewMatrix returns a row-major matrix of zeros that starts on a cache line.
func NewMatrix(rows, cols int) Matrix {
	const line = 64 / 4
	size := rows * cols
	data := make([]float32, size+2*line)
	skip := -int(uintptr(unsafe.Pointer(&data[0]))/4) & (line - 1)
	return View(data[skip:skip+size:skip+size], rows, cols)
}

// View treats data as a row-major matrix.
func View(data []float32, rows, cols int) Matrix {
	return Matrix{data[:rows*cols], rows, cols, cols, 1}
}

// T is the transpose, sharing m's data.
func (m Matrix) T() Matrix { return Matrix{m.Data, m.Cols, m.Rows, m.Step, m.Stride} }

// Slice is the rows from lo up to hi.
func (m Matrix) Slice(lo, hi int) Matrix {
	end := (hi-1)*m.Stride + (m.Cols-1)*m.Step + 1
	return Matrix{m.Data[lo*m.Stride : end], hi - lo, m.Cols, m.Stride, m.Step}
}

// Columns is the columns from lo up to hi.
func (m Matrix) Columns(lo, hi int) Matrix { return m.T().Slice(lo, hi).T() }

// Row is row i of a matrix whose Step is 1.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride : i*m.Stride+m.Cols] }

// mustFit panics unless Data holds every element, since assembly does not check.
func (m Matrix) mustFit() { _ = m.Data[(m.Rows-1)*m.Stride+(m.Cols-1)*m.Step] }

// Transpose copies xᵀ into dst. Both have a Step of 1.
func Transpose(dst, x Matrix) {
	const side = 8
	if dst.Rows != x.Cols || dst.Cols != x.Rows {
		panic("kernel: mismatched transpose")
	}
	dst.mustFit()
	x.mustFit()
	if x.Rows < side || x.Cols < side {
		copyTransposed(dst, x)
		return
	}
	// A ragged edge is covered by a last block that overlaps its neighbour.
	for j := 0; j < x.Cols; j += side {
		j = min(j, x.Cols-side)
		active.transpose(dst.Data[j*dst.Stride:], x.Data[j:], dst.Stride, x.Stride, x.Rows/side)
		if i := x.Rows - side; x.Rows%side != 0 {
			active.transpose(dst.Data[j*dst.Stride+i:], x.Data[i*x.Stride+j:], dst.Stride, x.Stride, 1)
		}
	}
}

func copyTransposed(dst, x Matrix) {
	for j := range x.Cols {
		row := dst.Row(j)
		for i := range row {
			row[i] = x.Data[i*x.Stride+j]
		}
	}
}
