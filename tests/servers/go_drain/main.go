// Streams a report in answer to each order: a head, some rows and an end.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
)

func report(w http.ResponseWriter, r *http.Request) {
	id := r.PathValue("id")
	fmt.Fprintln(w, "ack", id)
	for row := range 2 {
		w.(http.Flusher).Flush()
		fmt.Fprintln(w, "row", row)
	}
	fmt.Fprintln(w, "end", id)
}

func main() {
	fixed := os.Args[len(os.Args)-1] == "fixed"
	term, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()

	http.HandleFunc("POST /{id}", report)
	server := &http.Server{Addr: "127.0.0.1:18080"}
	drained := make(chan struct{})
	go func() {
		<-term.Done()
		if err := server.Shutdown(context.Background()); err != nil {
			log.Print(err)
		}
		close(drained)
	}()

	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		log.Fatal(err)
	}
	if fixed {
		// ListenAndServe returns when Shutdown begins, not when it ends.
		<-drained
	}
}
