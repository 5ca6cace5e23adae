// Fetches jobs from Redis in one goroutine, and does them in another.
package main

import (
	"context"
	"fmt"
	"log"
	"net/textproto"
	"os"
	"os/signal"
	"syscall"
)

func fetch(term context.Context, redis *textproto.Conn, jobs chan<- string, done chan<- struct{}) {
	for term.Err() == nil {
		job, err := pop(redis)
		if err != nil {
			log.Fatal(err)
		}
		if job != "" {
			jobs <- job
		}
	}
	close(done)
}

func work(store *os.File, jobs <-chan string, done chan<- struct{}) {
	for job := range jobs {
		if _, err := fmt.Fprintln(store, job); err != nil {
			log.Fatal(err)
		}
	}
	close(done)
}

func main() {
	fixed := os.Args[len(os.Args)-1] == "fixed"
	term, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	store, err := os.OpenFile("store", os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err != nil {
		log.Fatal(err)
	}
	redis, err := textproto.Dial("tcp", "127.0.0.1:16379")
	if err != nil {
		log.Fatal(err)
	}

	jobs, fetched, worked := make(chan string), make(chan struct{}), make(chan struct{})
	go fetch(term, redis, jobs, fetched)
	go work(store, jobs, worked)
	fmt.Println("waiting for jobs")

	<-term.Done()
	if fixed {
		<-fetched
		close(jobs)
	} else {
		close(jobs)
		<-fetched
	}
	<-worked
}
