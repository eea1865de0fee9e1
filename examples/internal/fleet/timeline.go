package fleet

import (
	"slices"
	"time"
)

// Epoch is when a simulation starts by default.
var Epoch = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// timeline keeps true time, which never goes back, and what is to happen when.
type timeline struct {
	now time.Time
	// agenda is in order of time. Waits are whole seconds, so even a large fleet has few moments.
	agenda []moment
}

type moment struct {
	at  time.Time
	due []func()
}

// after schedules do. Things that are due together happen in the order given.
func (l *timeline) after(wait time.Duration, do func()) {
	at := l.now.Add(max(wait, 0))
	i, found := slices.BinarySearchFunc(l.agenda, at, func(m moment, at time.Time) int { return m.at.Compare(at) })
	if !found {
		l.agenda = slices.Insert(l.agenda, i, moment{at: at})
	}
	l.agenda[i].due = append(l.agenda[i].due, do)
}

// tick moves to the next instant at which anything is due, and does all of it. If
// there is none by the limit, it moves to the limit and returns false.
func (l *timeline) tick(limit time.Time) bool {
	if len(l.agenda) == 0 || l.agenda[0].at.After(limit) {
		l.now = limit
		return false
	}
	l.now = l.agenda[0].at
	for i := 0; i < len(l.agenda[0].due); i++ { // One may add another.
		l.agenda[0].due[i]()
	}
	l.agenda = l.agenda[1:]
	return true
}
