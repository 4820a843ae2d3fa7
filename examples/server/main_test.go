package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/denoise"
	"github.com/voxcl/voxcl/volume"
)

const (
	sized   = "z=16&y=32&x=32&iterations="
	endless = sized + "100000"
)

func noisy() *volume.Volume[uint16] {
	image := &volume.Volume[uint16]{Shape: volume.Shape{Z: 16, Y: 32, X: 32}}
	for range image.Shape.Len() {
		image.Data = append(image.Data, rand.N[uint16](1000))
	}
	return image
}

func serve(t *testing.T, limit time.Duration) (*httptest.Server, *compute.Device) {
	device, err := compute.Open("go", nil)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(newHandler(device, limit))
	t.Cleanup(func() {
		server.Close()
		device.Close()
	})
	return server, device
}

func post(ctx context.Context, server *httptest.Server, query string, image *volume.Volume[uint16]) (code int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL+"/tv?"+query, bytes.NewReader(image.Bytes()))
	if err != nil {
		return 0, nil, err
	}
	response, err := server.Client().Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

func TestAClientThatHangsUpStopsOnlyItsOwnWork(t *testing.T) {
	server, device := serve(t, time.Hour)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	abandoned := make(chan error, 1)
	go func() {
		_, _, err := post(ctx, server, endless, noisy())
		abandoned <- err
	}()
	for device.Memory().Live == 0 && len(abandoned) == 0 {
		time.Sleep(time.Millisecond)
	}
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() {
			image := noisy()
			code, got, err := post(t.Context(), server, sized+"5", image)
			want, failed := compute.Run[uint16](t.Context(), device, image, denoise.TV{Iterations: 5})
			if err = errors.Join(err, failed); err != nil || !bytes.Equal(got, want.Bytes()) {
				t.Errorf("a wrong answer, with status %d and error %v", code, err)
			}
		})
	}
	hangUp()
	clients.Wait()
	if err := <-abandoned; !errors.Is(err, context.Canceled) {
		t.Errorf("the abandoned request ended with %v", err)
	}
	server.Close() // waits for the handlers
	if live := device.Memory().Live; live != 0 {
		t.Errorf("%d bytes are still in use", live)
	}
}

func TestFailuresHaveAStatus(t *testing.T) {
	server, _ := serve(t, 10*time.Millisecond)
	for query, want := range map[string]int{
		endless:                    http.StatusServiceUnavailable,
		"z=1&y=1&x=1&iterations=5": http.StatusBadRequest,
		"z=many":                   http.StatusBadRequest,
	} {
		if code, body, err := post(t.Context(), server, query, noisy()); code != want {
			t.Errorf("%s: got %d %q, %v, want %d", query, code, body, err, want)
		}
	}
}
