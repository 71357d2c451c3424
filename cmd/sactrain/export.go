package main

type exportCommand struct {
	Policy string `arg:"" name:"run" help:"Run folder, checkpoint or policy file."`
	Out    string `required:"" placeholder:"FILE.onnx" help:"New file to write."`
}
