package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const mainPackage = "github.com/rowproof/rowproof/cmd/rowproof"

// target is a system to build for.
type target struct{ os, arch string }

func parseTargets(names []string) (targets []target, err error) {
	if len(names) == 0 {
		return nil, errors.New("there is no target; give one, as in make dist TARGETS=linux/amd64")
	}
	for _, name := range names {
		system, arch, _ := strings.Cut(name, "/")
		if system == "" || arch == "" {
			return nil, fmt.Errorf("%q is no target; write one like linux/amd64", name)
		}
		targets = append(targets, target{system, arch})
	}
	return targets, nil
}

// goTool runs go for the target, without the builder's own settings that would change a binary.
func (t target) goTool(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env = append(os.Environ(), "GOOS="+t.os, "GOARCH="+t.arch, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOWORK=off", "GOFLAGS=-trimpath -buildvcs=false -tags=disable_grpc_modules")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return out, nil
}

func (t target) build(ctx context.Context, ldflags string) (file, error) {
	dir, err := os.MkdirTemp("", "rowproof-dist-")
	if err != nil {
		return file{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	program := file{name: "rowproof", mode: executable}
	if t.os == "windows" {
		program.name += ".exe"
	}
	path := filepath.Join(dir, program.name)
	if _, err := t.goTool(ctx, "build", "-ldflags", "-s -w "+ldflags, "-o", path, mainPackage); err != nil {
		return file{}, err
	}
	program.content, err = os.ReadFile(path)
	return program, err
}
