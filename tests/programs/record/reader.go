// Reads and maps FILE from many goroutines, and survives a fault of its own.
package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func survivesNil() (survived bool) {
	defer func() { survived = recover() != nil }()
	var nowhere *int
	return *nowhere == 0
}

func main() {
	file, err := os.Open(os.Args[1])
	must(err)
	mapped, err := syscall.Mmap(int(file.Fd()), 0, 1<<20, syscall.PROT_READ, syscall.MAP_SHARED)
	must(err)

	syscall.Access("/dev/null/readscope/work", 0)
	var sum uint64
	var group sync.WaitGroup
	for worker := 0; worker < 8; worker++ {
		group.Add(1)
		go func(start int) {
			defer group.Done()
			_, err := file.ReadAt(make([]byte, 100), int64(start))
			must(err)
			for at := start; at < start+800; at += 8 {
				atomic.AddUint64(&sum, binary.LittleEndian.Uint64(mapped[at:]))
			}
		}(worker * 10000)
	}
	group.Wait()

	syscall.Access("/dev/null/readscope/write", 0)
	_, pipe, err := os.Pipe()
	must(err)
	count, err := pipe.Write(mapped[500000:500300])
	fmt.Println(sum, count, err, survivesNil())
}
