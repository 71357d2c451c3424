package replay

import "sactrain/datasets"

// Runs splits the episodes wherever a row does not follow from the one before.
// Their usable steps, in order, are the buffer's transitions.
func (b *Buffer) Runs() []datasets.Episode { return b.unbrokenRuns() }
