package fleet

import (
	"container/heap"
	"time"
)

// Epoch is when a simulation starts by default.
var Epoch = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// timeline keeps true time, which never goes back, and what is to happen when.
type timeline struct {
	now    time.Time
	agenda agenda
	added  int
}

// after schedules do. Things that are due together happen in the order given.
func (l *timeline) after(wait time.Duration, do func()) {
	l.added++
	heap.Push(&l.agenda, appointment{at: l.now.Add(max(wait, 0)), order: l.added, do: do})
}

// tick moves to the next instant at which anything is due, and does all of it. If
// there is none by the limit, it moves to the limit and returns false.
func (l *timeline) tick(limit time.Time) bool {
	if len(l.agenda) == 0 || l.agenda[0].at.After(limit) {
		l.now = limit
		return false
	}
	l.now = l.agenda[0].at
	for len(l.agenda) > 0 && l.agenda[0].at.Equal(l.now) {
		heap.Pop(&l.agenda).(appointment).do()
	}
	return true
}

type appointment struct {
	at    time.Time
	order int
	do    func()
}

type agenda []appointment

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(x any)   { *a = append(*a, x.(appointment)) }

func (a agenda) Less(i, j int) bool {
	return a[i].at.Before(a[j].at) || (a[i].at.Equal(a[j].at) && a[i].order < a[j].order)
}

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
