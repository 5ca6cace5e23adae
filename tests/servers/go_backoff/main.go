// Stores each order, and then tries for a while to tell a webhook, which is down.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

const webhook = "http://127.0.0.1:18081/"

var fixed = os.Args[len(os.Args)-1] == "fixed"

// notify is a courtesy: the order is safe without it.
func notify(term context.Context, id string) {
	for delay := 5 * time.Second; delay < time.Minute; delay *= 2 {
		if response, err := http.Post(webhook+id, "text/plain", nil); err == nil {
			response.Body.Close()
			return
		}
		if fixed {
			select {
			case <-time.After(delay):
			case <-term.Done():
				return
			}
		} else {
			time.Sleep(delay)
		}
	}
}

func main() {
	term, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	store, err := os.OpenFile("store", os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err != nil {
		log.Fatal(err)
	}

	var notifying sync.WaitGroup
	http.HandleFunc("POST /{id}", func(w http.ResponseWriter, r *http.Request) {
		id := r.PathValue("id")
		if _, err := fmt.Fprintln(store, id); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		notifying.Add(1)
		go func() {
			defer notifying.Done()
			notify(term, id)
		}()
		fmt.Fprintln(w, "ack", id)
	})
	server := &http.Server{Addr: "127.0.0.1:18080"}
	go func() {
		if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
			log.Fatal(err)
		}
	}()

	<-term.Done()
	if err := server.Shutdown(context.Background()); err != nil {
		log.Fatal(err)
	}
	notifying.Wait()
}
