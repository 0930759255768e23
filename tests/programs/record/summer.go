// Sums FILE from several goroutines while the collector runs: mapped, with ReadAt, or with Read.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const workers, piece = 4, 64

func must(err error) {
	if err != nil {
		panic(err)
	}
}

//go:noinline
func sum(bytes []byte) (total uint64) {
	for _, each := range bytes {
		total += uint64(each)
	}
	return total
}

func sumPart(way string, file *os.File, mapped []byte, start int, end int) (total uint64) {
	if way == "map" {
		return sum(mapped[start:end])
	}
	for at := start; at < end; at += piece {
		bytes := make([]byte, piece)
		var err error
		if way == "read" {
			_, err = file.Read(bytes)
		} else {
			_, err = file.ReadAt(bytes, int64(at))
		}
		must(err)
		total += sum(bytes)
	}
	return total
}

// Arguments: map, pread or read; FILE; BYTES. Prints the sum, and to stderr the ns that it took.
func main() {
	way := os.Args[1]
	file, err := os.Open(os.Args[2])
	must(err)
	size, err := strconv.Atoi(os.Args[3])
	must(err)
	var mapped []byte
	if way == "map" {
		mapped, err = syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_READ, syscall.MAP_SHARED)
		must(err)
	}
	var total uint64
	var group sync.WaitGroup
	began := time.Now()
	for worker := 0; worker < workers; worker++ {
		group.Add(1)
		go func(start int) {
			defer group.Done()
			atomic.AddUint64(&total, sumPart(way, file, mapped, start, start+size/workers))
		}(worker * size / workers)
	}
	runtime.GC()
	group.Wait()
	fmt.Fprintln(os.Stderr, time.Since(began).Nanoseconds())
	fmt.Println(total)
}
