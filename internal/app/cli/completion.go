package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

// completionCommand replaces cobra's, which answers an unknown shell with its help and the exit code 0.
func completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the script that completes commands and flags in a shell",
		Long: `Print the script that completes rowproof's commands, flags and values. SHELL is
bash, zsh, fish or powershell. Bash needs the package bash-completion.

Exit codes: 0 done; 2 error.`,
		Example: `  source <(rowproof completion bash)
  rowproof completion zsh > "${fpath[1]}/_rowproof"
  rowproof completion fish > ~/.config/fish/completions/rowproof.fish
  rowproof completion powershell | Out-String | Invoke-Expression`,
		Args: arguments("SHELL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root, out := cmd.Root(), cmd.OutOrStdout(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(out)
			}
			return fmt.Errorf("there is no completion for %q. Choose bash, zsh, fish or powershell", args[0])
		},
	}
}
