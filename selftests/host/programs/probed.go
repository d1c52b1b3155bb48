// SPDX-License-Identifier: GPL-2.0
// A service whose requests are goroutines. Their stacks grow, and they sleep, panic and recover.
package main

import (
	"fmt"
	"sync"
	"time"
)

type Till struct{ sum int }

//go:noinline
func descend(n int) int {
	var pad [200]int
	pad[n%200] = n
	if n == 0 {
		return 0
	}
	return descend(n-1) + pad[n%200]
}

//go:noinline
func (t *Till) Ring(item int, price int32) int {
	time.Sleep(time.Duration(item) * time.Millisecond)
	return descend(20) + item
}

//go:noinline
func risky(n int) (result int) {
	defer func() { recover() }()
	return 10 / (n % 2)
}

//go:noinline
func first[T any](items []T) T { return items[0] }

func main() {
	var group sync.WaitGroup
	for i := 0; i < 8; i++ {
		group.Add(1)
		go func(item int) {
			new(Till).Ring(item, -5)
			risky(first([]int{item}))
			group.Done()
		}(i)
	}
	group.Wait()
	fmt.Println("served")
}
